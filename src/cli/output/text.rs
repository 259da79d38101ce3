//! Text for people and for spreadsheets.

use std::borrow::Cow;

use super::print;

/// Names with values, for a person to read.
pub type Facts = Vec<(&'static str, String)>;

/// Prints them in two columns.
pub fn print_facts(facts: &Facts) -> anyhow::Result<()> {
    let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    print(|out| Ok(facts.iter().try_for_each(|(name, value)| writeln!(out, "{name:width$}  {value}"))?))
}

/// A user's text as one field of CSV. An apostrophe keeps a spreadsheet from running it as a formula.
pub fn csv_text(text: &str) -> Cow<'_, str> {
    let is_formula = text != "-" && text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula || text.starts_with(['\t', '\r']) { "'" } else { "" };
    if text.contains([',', ';', '"', '\t', '\n', '\r']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
    } else if guard.is_empty() {
        text.into()
    } else {
        format!("{guard}{text}").into()
    }
}
