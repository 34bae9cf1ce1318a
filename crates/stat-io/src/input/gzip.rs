//! Gzip files of several members, which tapes and some servers pad with zeros.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// The decoder of the current member, until the file ends.
pub(super) struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Members<R> {
    pub fn new(packed: R) -> Self {
        Self(Some(GzDecoder::new(packed)))
    }
}

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let goes_on = skip_zeros(member.get_mut())?;
            self.0 =
                self.0.take().filter(|_| goes_on).map(|done| GzDecoder::new(done.into_inner()));
        }
        Ok(0)
    }
}

/// Says whether anything follows them.
fn skip_zeros(packed: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = packed.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => packed.consume(zeros),
        }
    }
}
