//! The times and positions in photographs' EXIF tags.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use exif::{Exif, In, Tag, Value};

use super::entry::Entry;
use crate::clock::{self, Date};
use crate::error::Notes;
use crate::geo::LatLon;
use crate::paths::file_size;

/// Every time zone is a whole number of these seconds from UTC, and no more than 14 hours.
const ZONE_STEP: f64 = 900.0;
const FARTHEST_ZONE: f64 = 14.0 * 3600.0;

/// What was taken from the tags.
#[derive(Default)]
pub struct Tagged {
    pub has_times: bool,
    pub origin: Option<LatLon>,
}

/// Gives the entries times if none has one, and positions if those are wanted. The first picture says whether there
/// are tags, so that a large data set without any is not read twice.
pub fn fill(folder: &Path, entries: &mut [Entry], wants_poses: bool, notes: &Notes) -> Tagged {
    let wants_times = entries.iter().all(|entry| entry.time.is_none());
    let of =
        |entry: &Entry| tags(&folder.join(&entry.file)).map_or((None, None), |it| (time(&it), place(&it)));
    let mut tagged = Tagged::default();
    if !(wants_times || wants_poses) || matches!(entries.first().map(of), None | Some((None, None))) {
        return tagged;
    }
    let (times, places): (Vec<_>, Vec<_>) = entries.iter().map(of).unzip();
    if wants_times && times.iter().any(Option::is_some) {
        tagged.has_times = true;
        entries.iter_mut().zip(&times).for_each(|(entry, time)| entry.time = time.map(|it| it.seconds));
        if times.iter().flatten().any(|time| !time.has_zone) {
            notes.add(clock::NO_ZONE);
        }
    }
    let Some(&origin) = places.iter().flatten().next().filter(|_| wants_poses) else { return tagged };
    // Indoors, a phone repeats its last fix.
    if entries.len() > 1 && places.iter().flatten().all(|&place| place == origin) {
        notes.add("ignored the photographs' GPS tags, which give only one position");
        return tagged;
    }
    notes.add("poses from the photographs' GPS tags");
    entries.iter_mut().zip(places).for_each(|(entry, place)| entry.pose = place.map(|it| origin.pose_of(it)));
    Tagged { origin: Some(origin), ..tagged }
}

/// A file that cannot be read gives its error when it is decoded.
fn tags(path: &Path) -> Option<Exif> {
    file_size(path).ok()?;
    let mut file = BufReader::new(File::open(path).ok()?);
    let read = exif::Reader::new().continue_on_error(true).read_from_container(&mut file);
    read.or_else(|error| error.distill_partial_result(drop)).ok()
}

fn text(tags: &Exif, tag: Tag) -> Option<&str> {
    let Value::Ascii(texts) = &tags.get_field(tag, In::PRIMARY)?.value else { return None };
    Some(str::from_utf8(texts.first()?).ok()?.trim()).filter(|text| text.contains(char::is_alphanumeric))
}

/// Degrees or hours, from a tag that holds them with their minutes and seconds.
fn sexagesimal(tags: &Exif, tag: Tag) -> Option<f64> {
    let Value::Rational(parts) = &tags.get_field(tag, In::PRIMARY)?.value else { return None };
    let sum: f64 = parts.iter().zip([1.0, 60.0, 3600.0]).map(|(part, per)| part.to_f64() / per).sum();
    sum.is_finite().then_some(sum)
}

fn place(tags: &Exif) -> Option<LatLon> {
    let signed = |tag, side| {
        Some(sexagesimal(tags, tag)? * if text(tags, side)?.starts_with(['S', 'W']) { -1.0 } else { 1.0 })
    };
    let is_void = text(tags, Tag::GPSStatus) == Some("V");
    let latitude = signed(Tag::GPSLatitude, Tag::GPSLatitudeRef).filter(|_| !is_void)?;
    LatLon::checked(latitude, signed(Tag::GPSLongitude, Tag::GPSLongitudeRef)?).ok()?
}

fn time(tags: &Exif) -> Option<Date> {
    let taken = text(tags, Tag::DateTimeOriginal)?.replacen(':', "-", 2);
    let fraction = text(tags, Tag::SubSecTimeOriginal).unwrap_or("0");
    let date =
        clock::date(&format!("{taken}.{fraction}{}", text(tags, Tag::OffsetTimeOriginal).unwrap_or("")))
            .ok()?;
    // The time of the fix is in UTC. It may be stale, so it gives only the zone.
    let zone = || {
        let day =
            clock::date(&format!("{} 00:00:00", text(tags, Tag::GPSDateStamp)?.replace(':', "-"))).ok()?;
        let ahead = date.seconds - day.seconds - 3600.0 * sexagesimal(tags, Tag::GPSTimeStamp)?;
        Some((ahead / ZONE_STEP).round() * ZONE_STEP)
            .filter(|zone| !date.has_zone && zone.abs() <= FARTHEST_ZONE)
    };
    Some(zone().map_or(date, |zone| Date { seconds: date.seconds - zone, has_zone: true }))
}
