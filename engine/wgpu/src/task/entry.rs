//! One job's words in a dispatch's table, in the order that its shader reads them.

use pasteup_ir::primitive::JobId;
use pasteup_ir::tensor::{DType, Element, TensorInfo, with_element};
use pasteup_shaders::{THREADS, TURNS};

/// What an address points to. Addresses are filled in once the dispatch has its buffers.
#[derive(Clone, Copy)]
pub enum Place {
    Input(JobId),
    Between,
    Output,
}

#[derive(Default)]
pub struct Entry {
    pub words: Vec<u32>,
    /// Which words are addresses.
    pub addresses: Vec<(usize, Place)>,
    /// The job's number of workgroups; at least one.
    pub blocks: usize,
}

impl Entry {
    /// Starts an entry with the header that the common entry point reads: `units`, then the output.
    pub fn in_turns(units: usize, place: Place, output: &TensorInfo) -> Self {
        let mut entry =
            Self { blocks: units.div_ceil((THREADS * TURNS) as usize), ..Self::default() };
        entry.sizes([units]);
        entry.image(Some(place), output);
        entry
    }

    pub fn sizes(&mut self, sizes: impl IntoIterator<Item = usize>) {
        self.words.extend(sizes.into_iter().map(|size| size as u32));
    }

    pub fn signed(&mut self, numbers: impl IntoIterator<Item = i32>) {
        self.words.extend(numbers.into_iter().map(i32::cast_unsigned));
    }

    pub fn floats(&mut self, floats: impl IntoIterator<Item = f32>) {
        self.words.extend(floats.into_iter().map(f32::to_bits));
    }

    /// Adds an address, to be filled in at dispatch. With no `place` it stays 0, and is never read.
    pub fn address(&mut self, place: Option<Place>) {
        self.addresses.extend(place.map(|place| (self.words.len(), place)));
        self.words.push(0);
    }

    pub fn image(&mut self, place: Option<Place>, info: &TensorInfo) {
        let extent = info.extent();
        self.address(place);
        self.sizes([extent.height, extent.width, extent.channels]);
        self.sizes(info.strides());
    }

    /// Adds a list: its length in words, then what `write` adds.
    pub fn list(&mut self, write: impl FnOnce(&mut Self)) {
        self.words.push(0);
        let start = self.words.len();
        write(self);
        self.words[start - 1] = (self.words.len() - start) as u32;
    }

    /// A list of structs whose fields are words.
    pub fn structs<T: bytemuck::Pod>(&mut self, items: &[T]) {
        self.list(|entry| entry.words.extend_from_slice(bytemuck::cast_slice(items)));
    }

    /// Adds a fill colour as a list, with two words for each channel.
    pub fn fill(&mut self, channels: &[f64], dtype: DType) {
        let bits = |&value: &f64| {
            let mut words = [0u32; 2];
            with_element!(dtype, T => bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()]
                .copy_from_slice(bytemuck::bytes_of(&<T as Element>::from_f64(value))));
            words
        };
        self.list(|entry| entry.words.extend(channels.iter().flat_map(bits)));
    }
}
