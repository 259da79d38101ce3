//! The parts that every page is built from.

const STYLE: &str = include_str!("style.css");
pub const RAMP: &str = r#"<span class="scale">0 <i class="ramp"></i> 1</span>"#;

/// Each part is HTML already.
pub fn document(title: &str, top: &str, sections: &str) -> String {
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>nearmark: {title}</title>
<style>{STYLE}</style>
<header><p>nearmark report</p><h1>{title}</h1></header>
{top}
<main>{sections}</main>
</html>
"#
    )
}

pub fn tile(name: &str, value: String, meaning: &str) -> String {
    format!("<div><dt>{name}</dt><dd>{value}</dd><dd>{meaning}</dd></div>")
}

pub fn section(class: &str, title: &str, caption: &str, body: &str) -> String {
    format!("<section class=\"{class}\"><h2>{title}</h2><p>{caption}</p>{body}</section>\n")
}
