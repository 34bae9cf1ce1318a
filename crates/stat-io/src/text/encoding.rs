//! The one place where bytes become text.

use std::borrow::Cow;
use std::sync::OnceLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use crate::error::{Error, Result};

/// The detector is slow, so it sees no more than this many bytes.
const SAMPLE_BYTES: usize = 2048;

/// A file's encoding: stated, or guessed once from the first text that is not ASCII.
#[derive(Default)]
pub(crate) struct Decoder(OnceLock<&'static Encoding>);

impl Decoder {
    pub fn known(encoding: &'static Encoding) -> Self {
        Self(encoding.into())
    }

    /// Settles the encoding, unless it is settled already or `texts` are all ASCII.
    pub fn learn<'a>(&self, texts: impl Iterator<Item = &'a [u8]>) {
        if self.0.get().is_some() {
            return;
        }
        let words = texts.filter(|text| !text.is_ascii()).flat_map(|text| {
            text.split(|byte| b" ,;\t\r\n\"".contains(byte)).filter(|word| !word.is_ascii())
        });
        let sample: Vec<u8> =
            words.flat_map(|word| word.iter().chain(b" ")).take(SAMPLE_BYTES).copied().collect();
        if !sample.is_empty() {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&sample, false);
            // Without the hint, Portuguese is taken for Polish.
            let _ = self.0.set(detector.guess(Some(b"br"), Utf8Detection::Allow));
        }
    }

    /// `place` is called only if the bytes are not valid in the file's encoding.
    pub fn decode<'a>(
        &self,
        bytes: &'a [u8],
        place: impl FnOnce() -> String,
    ) -> Result<Cow<'a, str>> {
        let encoding = self.encoding();
        encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| {
            Error::WrongEncoding {
                place: place(),
                value: self.show(bytes),
                encoding: encoding.name(),
            }
        })
    }

    /// The bytes as text for a message, whether or not they are valid.
    pub fn show(&self, bytes: &[u8]) -> String {
        self.learn([bytes].into_iter());
        self.encoding().decode_without_bom_handling(bytes).0.into()
    }

    /// The bytes without a last letter that the width of their field has cut in two.
    pub fn whole_letters<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        match str::from_utf8(bytes) {
            Err(cut) if cut.error_len().is_none() && self.encoding() == encoding_rs::UTF_8 => {
                &bytes[..cut.valid_up_to()]
            }
            _ => bytes,
        }
    }

    fn encoding(&self) -> &'static Encoding {
        self.0.get().copied().unwrap_or(encoding_rs::UTF_8)
    }
}

pub(crate) fn by_label(label: &str) -> Result<&'static Encoding> {
    // Python and R spell some labels with other punctuation: `latin-1`, `utf_8`.
    [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| Error::UnknownEncoding { label: label.into() })
}

/// The bytes of a small file as text, whatever their encoding.
pub fn decode_text(bytes: &[u8]) -> String {
    let decoder = Decoder::default();
    decoder.learn([bytes].into_iter());
    decoder.encoding().decode(bytes).0.into()
}
