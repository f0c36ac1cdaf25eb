//! The instructions of a pixel program. They are interned, so equal programs compare by id.

use super::{Instr, Reg};
use crate::parallel::lock;
use crate::tensor::DType;
use foldhash::HashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{LazyLock, Mutex};

/// A program as it was traced.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Draft {
    pub instrs: Vec<Instr>,
    pub results: SmallVec<[Reg; 4]>,
    pub inputs: SmallVec<[DType; 8]>,
    pub output: DType,
    pub params: usize,
}

#[derive(Debug)]
pub struct PixelIr {
    /// Unique within the process.
    pub id: usize,
    /// A hash of the program. Unlike `id`, it is the same in every process, as a key on disk must be.
    digest: u64,
    /// The instructions, after dead code and common subexpressions are removed.
    pub instrs: Vec<Instr>,
    /// One for each output channel.
    pub results: Vec<Reg>,
    pub inputs: Vec<DType>,
    pub output: DType,
    pub params: usize,
    /// For each step, whether its value is the same for all pixels.
    pub is_uniform: Vec<bool>,
    /// For each input, whether only [`Instr::Here`] reads it.
    pub is_read_in_place: Vec<bool>,
    pub uses_position: bool,
}

impl Draft {
    /// Interns the program. It is never freed: it holds no per-sample numbers, so a process has
    /// few.
    pub fn intern(self) -> &'static PixelIr {
        type Known = HashMap<Draft, &'static PixelIr>;
        static SHARED: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
        thread_local!(static OWN: RefCell<Known> = RefCell::default());

        OWN.with_borrow_mut(|own| {
            *own.entry(self).or_insert_with_key(|draft| {
                let mut shared = lock(&SHARED);
                let id = shared.len();
                shared
                    .entry(draft.clone())
                    .or_insert_with(|| Box::leak(draft.simplified(id).into()))
            })
        })
    }

    fn simplified(&self, id: usize) -> PixelIr {
        let mut needed = vec![false; self.instrs.len()];
        self.results.iter().for_each(|&reg| needed[reg as usize] = true);
        for (reg, instr) in self.instrs.iter().enumerate().rev() {
            if needed[reg] {
                instr.operands().into_iter().for_each(|operand| needed[operand as usize] = true);
            }
        }
        let (mut distinct, mut new) = (indexmap::IndexSet::new(), vec![0; self.instrs.len()]);
        for (reg, instr) in self.instrs.iter().enumerate().filter(|&(reg, _)| needed[reg]) {
            new[reg] = distinct.insert_full(instr.with_operands(|old| new[old as usize])).0 as Reg;
        }
        let (mut is_uniform, mut is_read_in_place) = (Vec::new(), vec![true; self.inputs.len()]);
        for &instr in &distinct {
            let varies = matches!(instr, Instr::X | Instr::Y | Instr::Here { .. });
            is_uniform
                .push(!varies && instr.operands().iter().all(|&reg| is_uniform[reg as usize]));
            if let Instr::Load { input, .. } = instr {
                is_read_in_place[usize::from(input)] = false;
            }
        }
        PixelIr {
            id,
            digest: BuildHasherDefault::<DefaultHasher>::new().hash_one(self),
            uses_position: distinct.contains(&Instr::X) || distinct.contains(&Instr::Y),
            instrs: distinct.into_iter().collect(),
            results: self.results.iter().map(|&reg| new[reg as usize]).collect(),
            inputs: self.inputs.to_vec(),
            output: self.output,
            params: self.params,
            is_uniform,
            is_read_in_place,
        }
    }
}

impl PartialEq for PixelIr {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for PixelIr {}

impl std::hash::Hash for PixelIr {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.digest.hash(hasher);
    }
}
