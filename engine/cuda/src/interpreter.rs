//! Pixel programs as the steps that `interpreter.cu` runs.

use crate::generate::{binary, is_arithmetic, unary};
use pasteup_ir::primitive::compute::{Binary, Instr, PixelIr, Unary};
use pasteup_kernels::{REGISTERS, Step};

macro_rules! operations {
    (own: $($own:ident),*; unary: $($unary:ident),*; binary: $($binary:ident),*;) => {
        /// Those in capitals have their cases in `interpreter.cu`.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Operation {
            $($own,)* $($unary,)* $($binary,)*
        }

        impl Operation {
            fn of_unary(op: Unary) -> Self {
                match op { $(Unary::$unary => Self::$unary),* }
            }

            fn of_binary(op: Binary) -> Self {
                match op { $(Binary::$binary => Self::$binary),* }
            }
        }

        /// What `interpreter.cu` needs before it. Its arithmetic is the generated code's own text.
        pub fn definitions() -> String {
            let cases = [
                $(case(Operation::$unary, Instr::Unary(Unary::$unary, 0), &unary(Unary::$unary, "a")),)*
                $(case(Operation::$binary, Instr::Binary(Binary::$binary, 0, 0), &binary(Binary::$binary, "a", "b")),)*
            ];
            format!("enum Operation {{ {} }};\n#define ARITHMETIC {}\n", stringify!($($own),*), cases.concat())
        }
    };
}

operations! {
    own: CONSTANT, PARAM, COLUMN, ROW, HERE, LOAD, TABLE, RANDOM, SELECT, ROUND_TRIP, STORE;
    unary: Neg, Abs, Floor, RoundEven, Sqrt, Exp, Log, Sin, Cos;
    binary: Add, Sub, Mul, Div, Min, Max, Less, LessOrEqual, Equal, Pow, Atan2;
}

fn case(operation: Operation, instr: Instr, value: &str) -> String {
    let function = if is_arithmetic(instr) { "canonical" } else { "" };
    format!("case {}: value = {function}({value}); break; ", operation as u32)
}

fn encoded(instr: Instr) -> (Operation, [u32; 2]) {
    match instr {
        Instr::Const(bits) => (Operation::CONSTANT, [bits, 0]),
        Instr::Param(at) => (Operation::PARAM, [at, 0]),
        Instr::X => (Operation::COLUMN, [0; 2]),
        Instr::Y => (Operation::ROW, [0; 2]),
        Instr::Here { input, channel } => (Operation::HERE, [input.into(), channel.into()]),
        Instr::Load { input, channel, .. } => (Operation::LOAD, [input.into(), channel.into()]),
        Instr::Table { first, len, .. } => (Operation::TABLE, [first, len]),
        Instr::Random { key, channel, .. } => (Operation::RANDOM, [key, channel.into()]),
        Instr::Unary(op, _) => (Operation::of_unary(op), [0; 2]),
        Instr::Binary(op, ..) => (Operation::of_binary(op), [0; 2]),
        Instr::Select(..) => (Operation::SELECT, [0; 2]),
        Instr::Convert(dtype, _) => (Operation::ROUND_TRIP, [dtype as u32, 0]),
    }
}

/// `None` if the program holds more values at once than the interpreter has registers.
///
/// A value is computed just before it is first read, and a channel is stored before the next is begun.
/// So a program that treats its channels alike needs no more registers for many than for one.
pub fn steps(code: &PixelIr) -> Option<Vec<Step>> {
    let mut readers = vec![0u32; code.instrs.len()];
    let operands = code.instrs.iter().flat_map(|instr| instr.operands());
    operands.chain(code.results.iter().copied()).for_each(|reg| readers[reg as usize] += 1);
    let mut registers = Registers {
        of_value: vec![None; code.instrs.len()],
        readers,
        free: (0..REGISTERS as u8).rev().collect(),
    };
    let mut steps = Vec::with_capacity(code.instrs.len() + code.results.len());
    for (channel, &result) in (0..).zip(&code.results) {
        let mut wanted = vec![result as usize];
        while let Some(&value) = wanted.last() {
            let instr = code.instrs[value];
            let is_missing = |&value: &usize| registers.of_value[value].is_none();
            if !is_missing(&value) {
                wanted.pop();
            } else if let Some(operand) =
                instr.operands().iter().map(|&reg| reg as usize).find(is_missing)
            {
                wanted.push(operand);
            } else {
                let (operands, target) =
                    (registers.read(&instr.operands())?, registers.free.pop()?);
                registers.of_value[value] = Some(target);
                let (operation, numbers) = encoded(instr);
                steps.push(Step { operation: operation as u32, target, operands, numbers });
            }
        }
        let (operation, operands) = (Operation::STORE as u32, registers.read(&[result])?);
        steps.push(Step { operation, target: 0, operands, numbers: [channel, 0] });
    }
    Some(steps)
}

struct Registers {
    of_value: Vec<Option<u8>>,
    /// For each value, how many reads are still to come.
    readers: Vec<u32>,
    free: Vec<u8>,
}

impl Registers {
    /// The registers of a step's operands. Each is free again after its last read.
    fn read(&mut self, values: &[u32]) -> Option<[u8; 3]> {
        let mut registers = [0; 3];
        for (register, &value) in registers.iter_mut().zip(values) {
            *register = self.of_value[value as usize]?;
            self.readers[value as usize] -= 1;
            self.free.extend((self.readers[value as usize] == 0).then_some(*register));
        }
        Some(registers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pasteup_ir::primitive::compute::Tracer;
    use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo};

    #[test]
    fn each_step_finds_its_operands_in_their_registers() {
        let code = pasteup_fixtures::every_step().code;
        // Each register holds the number of the instruction whose value it has.
        let (mut held, mut stored) = ([u32::MAX; REGISTERS as usize], Vec::new());
        for step in steps(code).unwrap() {
            let operands = step.operands.map(|register| held[usize::from(register)]);
            if step.operation == Operation::STORE as u32 {
                stored.push(operands[0]);
                continue;
            }
            let is_it = |&instr: &Instr| {
                let (operation, numbers) = encoded(instr);
                (operation as u32, numbers) == (step.operation, step.numbers)
                    && operands.starts_with(&instr.operands())
            };
            held[usize::from(step.target)] = code.instrs.iter().position(is_it).unwrap() as u32;
        }
        assert_eq!(stored, code.results);
    }

    #[test]
    fn many_channels_fit_unless_each_needs_all_the_others() {
        let fits = |is_shared: bool| {
            let (tracer, size) = (Tracer::default(), Extent { height: 1, width: 1, channels: 200 });
            let info = TensorInfo::image(DType::F32, Layout::Hwc, size);
            let pixel = tracer.input(0, &info).unwrap().here();
            let sum = pixel.iter().fold(tracer.constant(0.0), |sum, &value| sum + value);
            let divisor = if is_shared { sum } else { tracer.param(3.0) };
            let results: Vec<_> = pixel.iter().map(|&value| value / divisor).collect();
            steps(tracer.finish(&results, DType::F32).code).is_some()
        };
        assert!(fits(false) && !fits(true));
    }
}
