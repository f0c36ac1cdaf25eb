//! The frame's components, the tables and the restart interval, as the segments so far define them.

#[derive(Default)]
pub struct Definitions<'a> {
    /// Each component's id, sampling factors and quantisation table.
    pub frame: &'a [[u8; 3]],
    /// The quantisation tables, in the file's order.
    pub steps: [Option<&'a [u8; 64]>; 4],
    /// The DC tables and the AC tables, as they are stored.
    pub codes: [[Option<&'a [u8]>; 4]; 2],
    /// The restart interval in MCUs, or 0 for none.
    pub interval: usize,
}

impl<'a> Definitions<'a> {
    /// Takes in a segment. `None` if it is damaged or unusual.
    pub fn note(&mut self, marker: u8, mut body: &'a [u8]) -> Option<()> {
        match marker {
            0xC0 | 0xC2 if self.frame.is_empty() => self.frame = body.get(6..)?.as_chunks().0,
            0xC4 => {
                while let Some(&name) = body.split_off_first() {
                    let len: usize = body.get(..16)?.iter().map(|&count| usize::from(count)).sum();
                    let class = self.codes.get_mut(usize::from(name >> 4))?;
                    *class.get_mut(usize::from(name & 15))? = Some(body.split_off(..16 + len)?);
                }
            }
            // A second frame, or a second image.
            0xC0..=0xCF | 0xD8 if !self.frame.is_empty() => return None,
            // A table of 16-bit steps has an id byte above 3, so it gives `None`.
            0xDB => {
                while let Some(&name) = body.split_off_first() {
                    *self.steps.get_mut(usize::from(name))? = body.split_off(..64)?.first_chunk();
                }
            }
            0xDD => self.interval = u16::from_be_bytes(*body.first_chunk()?).into(),
            _ => {}
        }
        Some(())
    }
}
