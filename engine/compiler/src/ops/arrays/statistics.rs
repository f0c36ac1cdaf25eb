//! The reductions Mean, StdDev, Min and Max.

use super::strided::permuted;
use super::*;
use pasteup_ir::primitive::{Reduce, Statistic};
use pasteup_ir::tensor::count;

pub const AXES: &[Param] = &[
    INPUT,
    Param::text("axis_names", axes::NAMES).about(
        "The axes to go over: \"HW\" takes each channel alone. Without this or `axes`, all.",
    ),
    axis_list("axes", "The axes to go over, by number; −1 is the last.").advanced(),
];

pub const DDOF: Param = Param::int("ddof")
    .about("What is taken from the count before dividing by it: 1 is Bessel's correction.")
    .default("0")
    .at_least(0.0)
    .slider(0.0, 1.0)
    .advanced();

const KEEP_DIMS: Param = Param::bool("keep_dims")
    .about("Whether those axes stay, with a length of 1.")
    .default("false")
    .fixed()
    .advanced();

const EXTREME: &str = "It has the input's type, and ignores NaN.";

const fn schema(
    name: &'static str,
    summary: &'static str,
    details: &'static str,
    groups: &'static [&'static [Param]],
) -> Schema {
    Schema {
        name,
        summary,
        details,
        category: Category::Numbers,
        groups,
        ports: PORTS,
        starter: &[],
    }
}

pub static MEAN: Operator = Operator {
    schema: schema(
        "Mean",
        "Gives the mean of an image or of numbers.",
        "Like the other statistics, it can be [another node's argument](graphs.md#statistics-as-arguments). \
         Over the channels alone, each gives an image.",
        &[AXES, &[KEEP_DIMS, Param::dtype().about("The type to give.").default("F32").advanced()]],
    ),
    role: Role::Pixels,
    check: |cx| check(cx, cx.args.dtype()),
    plan: |cx| plan(cx, Statistic::Mean),
};

pub static STD_DEV: Operator = Operator {
    schema: schema(
        "StdDev",
        "Gives the standard deviation of an image or of numbers, as F32.",
        "Unlike DALI's, it finds the mean itself. It is 0 where there are no more values than `ddof`.",
        &[AXES, &[KEEP_DIMS, DDOF]],
    ),
    role: Role::Pixels,
    check: |cx| check(cx, Some(DType::F32)),
    plan: |cx| plan(cx, Statistic::Deviation),
};

pub static MIN: Operator = Operator {
    schema: schema(
        "Min",
        "Gives the least value of an image or of numbers.",
        EXTREME,
        &[AXES, &[KEEP_DIMS]],
    ),
    role: Role::Pixels,
    check: |cx| check(cx, cx.input().dtype),
    plan: |cx| plan(cx, Statistic::Min),
};

pub static MAX: Operator = Operator {
    schema: schema(
        "Max",
        "Gives the greatest value of an image or of numbers.",
        EXTREME,
        &[AXES, &[KEEP_DIMS]],
    ),
    role: Role::Pixels,
    check: |cx| check(cx, cx.input().dtype),
    plan: |cx| plan(cx, Statistic::Max),
};

pub fn axes_over(args: &Arguments, input: &PartialShape) -> Result<Shape> {
    axes::chosen(args, fixed_list(args, "axes"), input.layout, input.rank())
}

/// The result's form. It is still an image if only the channels are reduced.
fn form(args: &Arguments, input: &PartialShape) -> Result<PartialShape> {
    let (over, keeps) = (axes_over(args, input)?, args.is_true("keep_dims"));
    let side = |axis| {
        if over.contains(&axis) { keeps.then_some(Some(1)) } else { Some(input.shape[axis]) }
    };
    let layout = match input.layout.name().find('C') {
        Some(channels) if *over == [channels] && keeps => input.layout,
        Some(channels) if *over == [channels] => Layout::Hw,
        _ => Layout::Plain,
    };
    Ok(PartialShape { layout, shape: (0..input.rank()).filter_map(side).collect() })
}

fn check(cx: &CheckContext<'_>, dtype: Option<DType>) -> Result<Ports<WireType>, CheckError> {
    cx.exclusive(&[&["axis_names"], &["axes"]])?;
    PartialShape::port(
        PartialShape::of_wire(&cx.input()).map(|input| form(cx.args, &input)),
        dtype,
        cx,
    )
}

/// The factor `n / (n - ddof)` on a population variance, or 0 if `n` is at most `ddof`.
pub fn correction(cx: &LowerContext<'_>, input: &TensorInfo, over: &[usize]) -> Result<f64> {
    let values: f64 = over.iter().map(|&axis| input.shape[axis] as f64).product();
    let freedom = values - cx.optional("ddof")?.map_or(0.0, |[ddof]| ddof);
    Ok(if freedom > 0.0 { values / freedom } else { 0.0 })
}

fn plan(cx: &mut LowerContext<'_>, statistic: Statistic) -> Result<Ports<PortValue>> {
    let image = cx.array("input")?;
    let info = cx.info(image.job).clone();
    let input = PartialShape::of(&info);
    let (over, output) = (axes_over(cx.args, &input)?, form(cx.args, &input)?.info(DType::F32));
    let is_extreme = matches!(statistic, Statistic::Min | Statistic::Max);
    let has_values = cx.known(image.job).is_some() && info.elements() > 0;
    if is_extreme && has_values && whole::is_wider_than_f32(info.dtype) {
        let output = TensorInfo { dtype: info.dtype, ..output };
        let job = cx.exact_extreme(image.job, &over, statistic, output)?;
        return cx.inherit(image, job, true);
    }
    let mut job = cx.reduce(image.job, &over, statistic, output)?;
    let dtype = if is_extreme { info.dtype } else { cx.args.dtype().unwrap_or(DType::F32) };
    let factor = libm::sqrt(correction(cx, &info, &over)?);
    if (dtype, factor) != (DType::F32, 1.0) {
        job = cx.elementwise(&[job], &[factor], dtype, |factor, value| value[0] * factor[0])?;
    }
    cx.inherit(image, job, true)
}

/// Computes a statistic of one or more values on the host, as the back ends define it.
fn of_values(statistic: Statistic, values: &[f64]) -> f64 {
    let mean = |term: &dyn Fn(f64) -> f64| {
        values.iter().map(|&value| term(value)).sum::<f64>() / values.len() as f64
    };
    match statistic {
        Statistic::Mean => mean(&|value| value),
        Statistic::Min => values.iter().copied().fold(f64::INFINITY, f64::min),
        Statistic::Max => values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        Statistic::Deviation => {
            let centre = mean(&|value| value);
            libm::sqrt(mean(&|value| (value - centre) * (value - centre)))
        }
    }
}

impl LowerContext<'_> {
    /// Rearranges an array to `results` rows, each with the values along the axes `over`.
    pub(super) fn rows(&mut self, input: JobId, over: &[usize], results: usize) -> Result<JobId> {
        let info = self.info(input).clone();
        let kept = (0..info.shape.len()).filter(|axis| !over.contains(axis));
        let rows = permuted(input, &info, &kept.chain(over.iter().copied()).collect::<Shape>());
        let shape = [results, count(&info.shape) / results];
        let layout = if self.known(input).is_some() { Layout::Plain } else { Layout::Hw };
        self.rearrange(rows, TensorInfo { layout, ..TensorInfo::plain(info.dtype, &shape) })
    }

    /// Emits a reduction over the axes `over`. `output` is F32, and holds the remaining axes.
    pub(super) fn reduce(
        &mut self,
        input: JobId,
        over: &[usize],
        statistic: Statistic,
        output: TensorInfo,
    ) -> Result<JobId> {
        let info = self.info(input).clone();
        match (output.elements(), info.elements()) {
            (0, _) => return self.emit_numbers(output, []),
            (_, 0) => fail!("{info} has no values to take a statistic of"),
            _ => {}
        }
        if info.layout != Layout::Plain {
            let goes_over =
                |name| info.layout.name().find(name).is_some_and(|axis| over.contains(&axis));
            let axes = ['H', 'W', 'C'].map(goes_over);
            return self.emit(Primitive::Reduce(Reduce { input, axes, statistic }), output);
        }
        let input = self.rows(input, over, output.elements())?;
        let Some(known) = self.known(input).map(Numbers::from_tensor).transpose()? else {
            return self.emit(
                Primitive::Reduce(Reduce { input, axes: [false, true, false], statistic }),
                output,
            );
        };
        self.emit_numbers(
            output,
            known.values.chunks(known.shape[1]).map(|row| of_values(statistic, row)),
        )
    }
}
