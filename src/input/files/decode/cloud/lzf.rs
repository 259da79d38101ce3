//! Unpacks LZF, the compression of PCD files.

/// `None` unless `packed` gives exactly `size` bytes. The buffer grows as they come, so a false size takes no
/// memory.
pub(super) fn unpack(mut packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(2 * packed.len()));
    while let Some(&control) = packed.split_off_first() {
        // The top three bits are 0 for bytes that follow as they are, and otherwise the length of a repeat.
        let (code, low) = (usize::from(control >> 5), usize::from(control & 0x1F));
        if code == 0 {
            bytes.extend_from_slice(packed.split_off(..=low)?);
        } else {
            let more = if code == 7 { *packed.split_off_first()? } else { 0 };
            let distance = (low << 8) + usize::from(*packed.split_off_first()?) + 1;
            let start = bytes.len().checked_sub(distance)?;
            // A repeat may reach into its own output, so it is copied byte by byte.
            for at in start..start + code + usize::from(more) + 2 {
                bytes.push(bytes[at]);
            }
        }
        if bytes.len() > size {
            return None;
        }
    }
    (bytes.len() == size).then_some(bytes)
}
