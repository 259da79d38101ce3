//! The messages of a database that was not closed.
//!
//! SQLite cannot return these, even with `writable_schema`. It finds rows through interior pages that
//! are often written much later, so truncation or a killed recorder can hide every row. But a recorder
//! only appends, so the rows lie in order in the leaf pages that remain.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use crate::input::files::ros::container::not_a;
use crate::input::files::ros::{Error, bytes};

const TABLE_LEAF: u8 = 0x0D;

/// A row of the table `messages`.
pub(super) struct Row {
    pub(super) topic: i64,
    pub(super) nanoseconds: i64,
    pub(super) data: Vec<u8>,
}

pub(super) struct Pages {
    file: File,
    file_size: u64,
    page_size: usize,
    /// Of each page, less the bytes that are reserved for extensions.
    usable: usize,
    claimed_pages: u64,
    /// The current page, numbered from 1, and its cells that have not been read yet.
    number: u64,
    page: Vec<u8>,
    cells: Range<usize>,
}

impl Pages {
    pub(super) fn new(mut file: File) -> Result<Self, Error> {
        file.rewind()?;
        let header = bytes::up_to(&mut file, 32)?;
        let page_size = match header.get(16..18).map_or(0, big_endian) {
            1 => 1 << 16,
            size => size as usize,
        };
        if header.len() < 32 || !header.starts_with(b"SQLite format 3\0") || page_size < 512 {
            return Err(not_a("an SQLite database"));
        }
        let (usable, claimed_pages) = (page_size - usize::from(header[20]), big_endian(&header[28..]));
        let file_size = file.metadata()?.len();
        Ok(Self {
            file,
            file_size,
            page_size,
            usable,
            claimed_pages,
            number: 1,
            page: Vec::new(),
            cells: 0..0,
        })
    }

    pub(super) fn are_as_many_as_claimed(&self) -> bool {
        self.file_size == self.page_size as u64 * self.claimed_pages
    }

    /// `None` at the first thing that cannot be read.
    pub(super) fn next_row(&mut self) -> Option<Row> {
        loop {
            if let Some(cell) = self.cells.next() {
                if let Some(row) = message_row(&self.payload(cell)?) {
                    return Some(row);
                }
            } else {
                self.number += 1;
                self.page = self.read(self.number)?;
                self.cells =
                    0..if self.page[0] == TABLE_LEAF { big_endian(&self.page[3..5]) as usize } else { 0 };
            }
        }
    }

    /// Pages past the header's count were never committed, and may have gaps between them.
    fn read(&self, number: u64) -> Option<Vec<u8>> {
        let index = number.checked_sub(1).filter(|&index| index < self.claimed_pages)?;
        let (mut file, mut page) = (&self.file, vec![0; self.usable]);
        file.seek(SeekFrom::Start(index * self.page_size as u64)).ok()?;
        file.read_exact(&mut page).ok()?;
        Some(page)
    }

    /// A cell's data. What does not fit in the leaf page continues in overflow pages, each of which starts with
    /// the number of the next.
    fn payload(&self, cell: usize) -> Option<Vec<u8>> {
        let start = big_endian(self.page.get(8 + 2 * cell..10 + 2 * cell)?);
        let mut rest = self.page.get(start as usize..)?;
        let size = varint(&mut rest).filter(|&size| size <= self.file_size.min(bytes::MAX_BYTES))? as usize;
        let _row_id = varint(&mut rest)?;
        let mut payload = rest.split_off(..self.bytes_in_leaf(size))?.to_vec();
        let mut next = rest.get(..4).map(big_endian);
        while payload.len() < size {
            let page = self.read(next?)?;
            next = Some(big_endian(&page[..4]));
            payload.extend(&page[4..]);
        }
        payload.truncate(size);
        Some(payload)
    }

    /// How many bytes of a payload are stored in the leaf page, by the formula in SQLite's file format.
    fn bytes_in_leaf(&self, size: usize) -> usize {
        let (least, most) = ((self.usable - 12) * 32 / 255 - 23, self.usable - 35);
        if size <= most {
            return size;
        }
        let to_fill_the_chain = least + (size - least) % (self.usable - 4);
        if to_fill_the_chain <= most { to_fill_the_chain } else { least }
    }
}

/// Only the table `messages` has an id, two integers and a blob.
fn message_row(payload: &[u8]) -> Option<Row> {
    let mut header = payload;
    let mut values = payload.get(varint(&mut header)? as usize..)?;
    let mut next_type = || varint(&mut header);
    let [_id, topic, time, data] = [next_type()?, next_type()?, next_type()?, next_type()?];
    let mut integer = |serial_type| match serial_type {
        1..=6 => Some(big_endian(values.split_off(..[1, 2, 3, 4, 6, 8][serial_type as usize - 1])?) as i64),
        8 | 9 => Some(serial_type as i64 - 8),
        _ => None,
    };
    let (topic, nanoseconds) = (integer(topic)?, integer(time)?);
    (data == 12 + 2 * values.len() as u64).then(|| Row { topic, nanoseconds, data: values.to_vec() })
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Seven bits in each byte, most significant first. No size or id here needs the ninth byte.
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(8).position(|&byte| byte < 0x80)?;
    Some(bytes.split_off(..=last)?.iter().fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7F)))
}
