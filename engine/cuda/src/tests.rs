//! Every kernel compiles, and a process may end meanwhile. It takes NVRTC, but no GPU.

use super::generate::element;
use super::launch::Variant;
use super::nvrtc::Nvrtc;
use pasteup_fixtures::{each_variant, every_step};
use pasteup_ir::parallel::map_in_parallel;
use pasteup_ir::tensor::DType;
use pasteup_kernels::{Element, Kernel, Kernel::*};

/// A kernel for each type as input, with each as output once, and with a number that tells them apart.
fn for_each_type(kernel: impl Fn(Element, Element, u32) -> Kernel) -> Vec<Kernel> {
    let types = DType::ALL.map(element);
    let pairs = types.into_iter().zip(types.into_iter().cycle().skip(3));
    pairs.zip(0..).map(|((input, output), number)| kernel(input, output, number)).collect()
}

/// Examples of every variant.
fn kernels() -> Vec<Kernel> {
    let both = |kernels: &dyn Fn(bool) -> Vec<Kernel>| [kernels(false), kernels(true)].concat();
    let fixed_point = Resample { input: "u8", output: "u8", nearest: false, lanes: 3 };
    each_variant! {
        Map { .. } => both(&|normalize| {
            for_each_type(|input, output, n| Map { input, output, normalize, channels: [0, 1, 3][n as usize % 3] })
        }),
        Resample { .. } => both(&|nearest| {
            for_each_type(|input, output, n| Resample { input, output, nearest, lanes: 1 + n % 4 })
        }).into_iter().chain([fixed_point]),
        Paste => [Paste],
        ConvertingPaste { .. } => for_each_type(|input, output, _| ConvertingPaste { input, output }),
        Warp { .. } => both(&|linear| {
            for_each_type(|element, _, n| {
                Warp { element, linear, channels: n % 5, through_paste: n % 2 == 1 && n % 5 != 0 }
            })
        }),
        Compute => [Compute],
        Pointwise { .. } => [Pointwise { channels: 3 }],
        Convolve { .. } => for_each_type(|input, output, _| Convolve { input, output }),
        ConvolveTile { .. } => for_each_type(|input, output, _| ConvolveTile { input, output }),
        ConvolveLine { .. } => for_each_type(|input, output, n| {
            ConvolveLine { input, output, vertical: n == 4, channels: 1 + n % 4 }
        }),
        Median { .. } => for_each_type(|element, _, n| {
            Median { element, network: (n % 2 == 0).then_some([1, 1]) }
        }).into_iter().chain([Median { element: "u8", network: None }]),
        Reduce { .. } => for_each_type(|input, _, n| Reduce { input, statistic: n % 4 }),
        Equalize => [Equalize],
        JpegPlanes => [JpegPlanes],
        Rearrange(_) => for_each_type(|element, _, _| Rearrange(element)),
        Huffman => [Huffman],
        Idct => [Idct],
        YCbCr => [YCbCr],
        General(_) => Kernel::GENERAL.into_iter().filter(|kernel| matches!(kernel, General(_))),
    }
}

#[test]
fn every_kernel_has_a_general_one_that_is_compiled_up_front() {
    for kernel in kernels() {
        assert!(Kernel::GENERAL.contains(&kernel.general()), "{kernel:?}");
    }
}

#[test]
fn every_kernel_compiles_for_every_type() {
    let nvrtc = match Nvrtc::any() {
        Ok((nvrtc, _)) => nvrtc,
        Err(error) => return super::skip(format_args!("SKIPPED: {error}")),
    };
    let (element, code) = ("u8", Some(every_step().code));
    let alone = |kernel| Variant {
        code: code.filter(|_| matches!(kernel, Compute | Pointwise { .. })),
        ..Variant::plain(kernel)
    };
    let heads = [
        Warp { element, linear: true, channels: 3, through_paste: true },
        Resample { input: element, output: element, nearest: false, lanes: 3 },
    ];
    let fused = heads.map(|kernel| Variant { kernel, code, script: None });
    let target = nvrtc.oldest_target().unwrap();
    let compile = |variant: Variant| {
        let cubin = nvrtc.compile(&variant.source(), target)?;
        assert!(cubin.starts_with(b"\x7fELF"), "{variant:?}");
        Ok(())
    };
    map_in_parallel(kernels().into_iter().map(alone).chain(fused).collect(), compile).unwrap();
}

/// The test starts itself again, as the process that ends.
#[test]
fn a_process_may_end_while_kernels_compile() {
    const MILLISECONDS: &str = "PASTEUP_TEST_EXIT_AFTER";
    const STATUS: i32 = 42;
    let (nvrtc, target) = match Nvrtc::any() {
        Ok(found) => found,
        Err(error) => return super::skip(format_args!("SKIPPED: {error}")),
    };
    if let Ok(delay) = std::env::var(MILLISECONDS) {
        nvrtc.warm_up(target).unwrap();
        let nvrtc = &*Box::leak(Box::new(nvrtc));
        for source in [Huffman, Idct, Paste].map(|kernel| Variant::plain(kernel).source()) {
            std::thread::spawn(move || while nvrtc.compile(&source, target).is_ok() {});
        }
        std::thread::sleep(std::time::Duration::from_millis(delay.parse().unwrap()));
        std::process::exit(STATUS);
    }
    for delay in [1, 10, 20, 40, 60, 100, 150, 250, 400] {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command.arg("a_process_may_end_while").env(MILLISECONDS, delay.to_string());
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(STATUS), "after {delay} ms: {output:?}");
    }
}
