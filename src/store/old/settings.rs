//! Rewrites the JSON of formats 1 and 2 as today's settings. Format 2 has format 1's under `base`, and more under
//! `added`. The numbers that those releases had in their code are filled in.

use serde_json::{Value, json};

use crate::error::{Error, damaged};
use crate::input::Attitude;
use crate::model::{Limit, OnMap, Settings};

/// Also says whether a mapper placed the frames by itself.
pub(super) fn convert(format: u32, bytes: &[u8]) -> Result<(Settings, bool), Error> {
    let saved: Value = serde_json::from_slice(bytes).map_err(damaged)?;
    let (base, added) = if format == 1 { (&saved, &Value::Null) } else { (&saved["base"], &saved["added"]) };
    let device = device(&base["stage"]["device"], &added["device"]);
    let search = match (&base["recipe"]["search"], device["camera"]["is_tolerant"] == true) {
        (search, is_tall) if search == "shifts" => {
            json!({"shifts": {"is_tall": is_tall, "cost": if is_tall { 0.003 } else { 0.005 }}})
        }
        (search, _) => search.clone(),
    };
    let (calibration, rejection) = (&base["calibration"], &added["rejection"]);
    let gain = calibration["gain"].as_f64().unwrap_or(f64::NAN) as f32;
    let (gain, on_map) = if rejection == "scan" {
        (gain / 1.5, OnMap { bias: 0.15 * gain, all: 0.0, best: 1.5, boxes: (0.0, 1.0) })
    } else {
        (gain, OnMap { bias: 0.0, all: 1.0, best: 0.0, boxes: (0.0, 1.0) })
    };
    let settings = json!({
        "chosen": {"extract": merged(&[&base["chosen"]["extract"], &added["chosen"]]), "learner": base["chosen"]["learner"]},
        "stage": [merged(&[&base["stage"]["config"], &added["extract"]]), device],
        "learning": merged(&[&base["recipe"], &json!({"search": search})]),
        "calibration": {
            "mode": calibration["reading"],
            "gain": gain,
            "threshold": calibration["threshold"],
            "unfamiliar_margin": if calibration["reading"] == "relative" { 5.0 } else { 1.0 },
            "on_map": on_map,
            "limit": limit(rejection),
        },
        "frames": base["frames"],
        "next_number": 0,
        "origin": {
            "odometry": base["odometry"] == true,
            "own_contrast": added["own_contrast"] == true,
            "full_size": format == 1,
            "topic": added["topic"],
            "attitude": Attitude::default(),
        },
    });
    Ok((serde_json::from_value(settings).map_err(damaged)?, added["is_tracked"] == true))
}

fn limit(rejection: &Value) -> Option<Limit> {
    let number = |kind: &str, key: &str| rejection[kind][key].as_f64().map(|it| it as f32);
    let limit = |bias, cosine, lead, correlation, most_from_correlation| Limit {
        level: 0.28,
        bias,
        cosine,
        lead,
        correlation,
        most_from_correlation,
        negative_share: 0.1,
    };
    match number("picture", "chance").zip(number("picture", "usual")) {
        Some((chance, usual)) => Some(limit(-9.75, 5.0 / chance, 1.5, 5.0 / usual, 4.0)),
        None => number("echo", "least").map(|least| limit(-10.0, 0.0, 0.0, 10.0 / least, 1e6)),
    }
}

fn device(base: &Value, added: &Value) -> Value {
    let of = |kind: &str, absent: Value| merged(&[&absent, &base[kind], &added[kind]]);
    if added["echoes"].is_object() {
        let own = &added["echoes"];
        let sonar =
            merged(&[&base["sonar"], &json!({"channels": own["channels"], "profile": own["profile"]})]);
        json!({"echoes": {"sonar": sonar, "width": own["width"], "span": own["span"], "longest_lag": own["longest_lag"]}})
    } else if added["ring"].is_object() {
        json!({"ring": merged(&[&json!({"reach": base["laser"]["reach"]}), &added["ring"]])})
    } else if added == "lidar" {
        json!({"lidar": base["laser"]})
    } else if base["camera"].is_object() {
        json!({"camera": of("camera", json!({"is_tolerant": false}))})
    } else if base["sonar"].is_object() {
        json!({"sonar": of("sonar", json!({"channels": 1}))})
    } else {
        json!({"laser": of("laser", Value::Null)})
    }
}

/// The keys of all the objects. A later one's value wins.
fn merged(objects: &[&Value]) -> Value {
    Value::Object(objects.iter().filter_map(|it| it.as_object()).flat_map(Clone::clone).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_passes_its_level_where_the_evidence_is_even() {
        let [echo, picture] =
            [json!({"echo": {"least": 0.5}}), json!({"picture": {"chance": 0.1, "usual": 0.5}})]
                .map(|it| limit(&it).unwrap());
        let (level, echo) = (echo.level, |correlation| echo.at(0.0, correlation, 0.0));
        assert_eq!([echo(0.5), echo(0.6)], [level, 1.0]);
        assert!(0.05 < echo(0.0) && echo(0.0) < echo(0.4) && echo(0.4) < level);
        assert_eq!(picture.at(0.2, 0.5, 0.0), 1.0);
        // Neither the site's layout nor a fair match is enough alone.
        assert!(picture.at(0.1, 1.0, 0.0) < level && picture.at(0.15, 0.1, 0.0) < level);
        assert!(picture.at(0.1, 1.0, 2.0) > level);
    }
}
