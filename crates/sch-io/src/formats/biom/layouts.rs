//! The one change of HDF5 2.0 that `hdf5-pure` does not know: version 5 of the data layout message.
//!
//! The message has the fields of version 4. It only widens the sizes in the index of the chunks, and each
//! index states that width itself. So the message is relabelled, in memory, before the file is parsed.

use std::ops::Range;

use hdf5_pure_format::__private::jenkins_lookup3;
use memchr::memmem;

const HEADER_SIGNATURE: &[u8] = b"OHDR\x02";
const DATA_LAYOUT: u8 = 8;
const CHECKSUM_BYTES: usize = 4;

/// The flags of an object header.
const SIZE_WIDTH: u8 = 0x03;
const HAS_CREATION_ORDER: u8 = 0x04;
const HAS_ATTRIBUTE_LIMITS: u8 = 0x10;
const HAS_TIMES: u8 = 0x20;

/// Relabels the layouts in each object header. Its checksum tells a header from data that look like one.
pub(super) fn relabel_as_version_4(file: &mut [u8]) {
    let starts = Vec::from_iter(memmem::find_iter(file, HEADER_SIGNATURE));
    let mut checked_up_to = 0;
    for start in starts {
        // Headers do not overlap, so no byte needs to be summed twice.
        if start < checked_up_to {
            continue;
        }
        let header = &mut file[start..];
        let Some(messages) = messages_of(header) else { continue };
        checked_up_to = start + messages.end;
        let (checked, rest) = header.split_at_mut(messages.end);
        let checksum = &mut rest[..CHECKSUM_BYTES];
        if *checksum == jenkins_lookup3(checked).to_le_bytes() {
            let has_creation_order = checked[HEADER_SIGNATURE.len()] & HAS_CREATION_ORDER != 0;
            let prefix_bytes = if has_creation_order { 6 } else { 4 };
            relabel(&mut checked[messages], prefix_bytes);
            checksum.copy_from_slice(&jenkins_lookup3(checked).to_le_bytes());
        }
    }
}

/// Where the messages of a header lie, if they and the checksum after them are within the file.
fn messages_of(header: &[u8]) -> Option<Range<usize>> {
    let flags = *header.get(HEADER_SIGNATURE.len())?;
    let optional = |flag: u8, bytes: usize| if flags & flag == 0 { 0 } else { bytes };
    let size_start =
        HEADER_SIGNATURE.len() + 1 + optional(HAS_TIMES, 16) + optional(HAS_ATTRIBUTE_LIMITS, 4);
    let start = size_start + (1 << (flags & SIZE_WIDTH));
    let end = start.checked_add(little_endian(header.get(size_start..start)?))?;
    (end.checked_add(CHECKSUM_BYTES)? <= header.len()).then_some(start..end)
}

/// The prefix of a message starts with its type and its size, and a layout with its version.
fn relabel(messages: &mut [u8], prefix: usize) {
    let mut start = 0;
    while start + prefix < messages.len() {
        if messages[start] == DATA_LAYOUT && messages[start + prefix] == 5 {
            messages[start + prefix] = 4;
        }
        start += prefix + little_endian(&messages[start + 1..start + 3]);
    }
}

fn little_endian(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte))
}
