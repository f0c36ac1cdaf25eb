//! Random plans, run by the executor, against their jobs run one by one.

use super::*;
use pasteup_ir::plan::Output;
use pasteup_ir::primitive::compute::Tracer;
use pasteup_ir::primitive::{Convolve, Device, Tap};
use pasteup_ir::tensor::{Tensor, ValueRange};

/// A job that reads recent ones, so that results have no reader, one or several.
fn random_work(rng: &mut TestRng, made: &[Image], dtype: DType) -> Primitive {
    let mut recent = || made.len() - 1 - rng.below(made.len().min(3));
    let (first, second) = (recent(), recent());
    if rng.below(2) == 0 {
        let taps = [-1, 2].map(|down| Tap { down, right: rng.below(3) as i32, weight: 0.47 });
        return Primitive::Convolve(Convolve {
            input: rng.pick(&[first, made.len() - 1]),
            taps: taps.into(),
        });
    }
    let tracer = Tracer::default();
    let [a, b] = [first, second].map(|job| tracer.input(job, &made[job].info).unwrap().here()[0]);
    Primitive::PixelProgram(tracer.finish(&[a * 0.6 + b * 0.3 + 7.0], dtype))
}

#[test]
fn a_plan_gives_what_its_jobs_give_one_by_one() {
    let rng = &mut TestRng::new(31);
    for _ in 0..300 {
        let (extent, slots) = (rng.extent(1), 1 + rng.below(2));
        let mut made = vec![rng.image(DType::U8, Layout::Hwc, extent)];
        let given = Tensor::from_vec(made[0].info.clone(), made[0].bytes.clone());
        let mut works = vec![Primitive::Constant(given)];
        for _ in 0..1 + rng.below(14) {
            let dtype = rng.pick(&[DType::U8, DType::F32]);
            let work = random_work(rng, &made, dtype);
            let mut image = Image::new(TensorInfo::image(dtype, Layout::Hwc, extent));
            let inputs = Vec::from_iter(work.inputs().iter().map(|&job| made[job].source()));
            run_work(&work, &inputs, &image.info, &mut image.bytes, Reuse::Soon, None).unwrap();
            works.push(work);
            made.push(image);
        }
        let jobs = works.into_iter().zip(&made).map(|(work, image)| Job {
            work,
            output: image.info.clone(),
            range: ValueRange::Undecided,
            device: Device::Cpu,
            node: 0,
            slot: rng.below(slots),
            is_fused: false,
        });
        let (jobs, wanted) = (jobs.collect(), [rng.below(made.len()), made.len() - 1]);
        let outputs = Output::by_device(&wanted.map(|job| (Device::Cpu, job)));
        let plan = Plan::new(jobs, outputs, ["node".to_owned()].into()).optimised(false);
        for (tensor, job) in Executor::new(true).run_plan(&plan).unwrap()[0].iter().zip(wanted) {
            assert!(tensor.host_bytes() == Some(&made[job].bytes), "job {job} of {plan:?}");
        }
    }
}
