//! The two ways in which SAS compresses a row.

/// Appends what a row unpacks to. It stops short, with `None`, at a command that is cut off or
/// unknown, or once `out` is longer than `limit`.
pub(super) type Unpack = fn(&[u8], &mut Vec<u8>, usize) -> Option<()>;

/// `COMPRESS=CHAR`. A command's high half says what to do, and its low half starts the count.
pub(super) fn run_lengths(mut packed: &[u8], out: &mut Vec<u8>, limit: usize) -> Option<()> {
    while let Some(&command) = packed.split_off_first() {
        let (action, short) = (usize::from(command >> 4), usize::from(command & 15));
        let mut next = || packed.split_off_first().copied();
        let (count, filler) = match action {
            0 | 1 => (64 + 4096 * action + 256 * short + usize::from(next()?), None),
            2 => (96 + short, None),
            4 => (18 + 256 * short + usize::from(next()?), Some(next()?)),
            5..=7 => (17 + 256 * short + usize::from(next()?), Some(b"@ \0"[action - 5])),
            8..=11 => (1 + 16 * (action - 8) + short, None),
            12 => (3 + short, Some(next()?)),
            13..=15 => (2 + short, Some(b"@ \0"[action - 13])),
            _ => return None,
        };
        match filler {
            Some(byte) => out.resize(out.len() + count, byte),
            None => out.extend_from_slice(packed.split_off(..count)?),
        }
        if out.len() > limit {
            return None;
        }
    }
    Some(())
}

/// `COMPRESS=BINARY`, which is Ross Data Compression: sixteen bits say which of the next sixteen
/// items are commands, to repeat a byte or to copy earlier ones.
pub(super) fn ross(mut packed: &[u8], out: &mut Vec<u8>, limit: usize) -> Option<()> {
    let start = out.len();
    while let Some((&bits, rest)) = packed.split_first_chunk() {
        packed = rest;
        for bit in (0..16).rev() {
            let Some(&item) = packed.split_off_first() else { break };
            if u16::from_be_bytes(bits) >> bit & 1 == 0 {
                out.push(item);
                continue;
            }
            let mut next = || packed.split_off_first().copied();
            let (action, short, second) = (usize::from(item >> 4), usize::from(item & 15), next()?);
            let long = short + 16 * usize::from(second);
            match action {
                0 => out.resize(out.len() + 3 + short, second),
                1 => out.resize(out.len() + 19 + long, next()?),
                _ => {
                    let count = if action == 2 { 16 + usize::from(next()?) } else { action };
                    let from = out.len().checked_sub(3 + long).filter(|&from| from >= start)?;
                    if count <= 3 + long {
                        out.extend_from_within(from..from + count);
                    } else {
                        (from..from + count).for_each(|at| out.push(out[at]));
                    }
                }
            }
        }
        if out.len() > limit {
            return None;
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unpacked(unpack: Unpack, packed: &[u8]) -> Option<String> {
        // What an earlier row has left must be out of reach.
        let mut out = b"earlier".to_vec();
        unpack(packed, &mut out, 300)?;
        String::from_utf8(out.split_off(7)).ok()
    }

    #[test]
    fn run_lengths_copy_and_fill() {
        assert_eq!(unpacked(run_lengths, b"\x82abc\xc1x\xe0\xd1\xf0").unwrap(), "abcxxxx  @@@\0\0");
        let long = unpacked(run_lengths, b"\x40\x02y\x61\x00").unwrap();
        assert_eq!(long, "y".repeat(20) + &" ".repeat(273));
        for faulty in [&b"\x82ab"[..], b"\x30", b"\x6f\xff"] {
            assert_eq!(unpacked(run_lengths, faulty), None);
        }
    }

    #[test]
    fn ross_repeats_and_copies() {
        // Three letters; five bytes from three back; four of `x`; twenty of `y`.
        let packed = b"\x1c\x00abc\x50\x00\x01x\x11\x00y";
        assert_eq!(unpacked(ross, packed).unwrap(), "abcabcabxxxx".to_owned() + &"y".repeat(20));
        assert_eq!(unpacked(ross, b"\x10\x00abc\x20\x00\x02").unwrap(), "abc".repeat(7));
        assert_eq!(unpacked(ross, b"\x40\x00a\x30\x00"), None);
    }
}
