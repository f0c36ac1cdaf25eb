//! The formulas of Expression: their grammar, their types and their pixel programs.

mod exact;
mod functions;
mod parse;

pub use exact::{Bounds, MAX_EXACT_F32, Number, bounds_of_type};

use functions::Function;
use pasteup_ir::primitive::compute::Val;
use pasteup_ir::tensor::DType;
use smallvec::SmallVec;

pub const INPUTS: [&str; 8] = pasteup_ir::primitive::kernel::INPUT_NAMES;

#[derive(Clone, Copy)]
enum Step {
    Input(usize),
    /// An index into the formula's literals, and the literal's type.
    Literal(usize, DType),
    /// A call, which pops its operands from the stack.
    Call(&'static Function),
}

#[derive(Default)]
pub struct Formula {
    /// The steps in postfix order, for a stack machine.
    steps: SmallVec<[Step; 16]>,
    /// Literals become a program's parameters, so editing one compiles no new kernel.
    pub literals: SmallVec<[Number; 8]>,
}

impl Formula {
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    pub fn reads(&self, input: usize) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Input(at) if *at == input))
    }

    fn fold<T: Clone>(
        &self,
        inputs: &[T],
        literal: impl Fn(usize, DType) -> T,
        call: impl Fn(&Function, &[T]) -> T,
    ) -> T {
        let mut stack = SmallVec::<[T; 8]>::new();
        for &step in &self.steps {
            let (value, kept) = match step {
                Step::Input(at) => (inputs[at].clone(), stack.len()),
                Step::Literal(at, dtype) => (literal(at, dtype), stack.len()),
                Step::Call(function) => {
                    let kept = stack.len() - function.operands;
                    (call(function, &stack[kept..]), kept)
                }
            };
            stack.truncate(kept);
            stack.push(value);
        }
        stack.swap_remove(0)
    }

    /// The result's type. `None`, here and in `inputs`, is a type that depends on the data.
    pub fn dtype(&self, inputs: &[Option<DType>]) -> Option<DType> {
        let dtype = self.fold(inputs, |_, dtype| Some(dtype), Function::dtype)?;
        if !dtype.is_float() && dtype.size() == 2 {
            // 16-bit images often hold measurements, such as satellite bands, which must not
            // saturate.
            let limits: SmallVec<[Bounds; 8]> =
                inputs.iter().map(|input| input.and_then(bounds_of_type)).collect();
            let fits =
                self.bounds(&limits).0.is_some_and(|ends| ends.iter().all(|&end| dtype.holds(end)));
            return Some(if fits { dtype } else { DType::I32 });
        }
        if !dtype.is_half() {
            return Some(dtype);
        }
        // U8 is the only integer type that F16 and BF16 hold exactly, so any other gives F32.
        let mut read = (0..inputs.len()).filter(|&at| self.reads(at)).map(|at| inputs[at]);
        read.try_fold(dtype, |own, input| {
            Some(if input? == DType::U8 || input?.is_float() { own } else { DType::F32 })
        })
    }

    /// Whether any step gives a float, even for integer inputs.
    pub fn has_floats(&self) -> bool {
        self.steps.iter().any(|step| match step {
            Step::Input(_) => false,
            Step::Literal(_, dtype) => dtype.is_float(),
            Step::Call(function) => function.gives_float(),
        })
    }

    pub fn trace<'t>(&self, literals: &[Val<'t>], inputs: &[Val<'t>]) -> Val<'t> {
        self.fold(inputs, |at, _| literals[at], |function, operands| (function.trace)(operands))
    }
}
