//! Rewrites the JSON of formats 1 and 2 as today's settings. Format 2 has format 1's under `base`, and more under
//! `added`. The numbers that those releases had in their code are filled in.

use serde_json::{Value, json};

use crate::error::{Error, damaged};
use crate::input::Attitude;
use crate::model::{Rejection, Settings};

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
    let number = |kind: &str, key: &str| rejection[kind][key].as_f64().map(|it| it as f32);
    let rejection =
        match (number("picture", "chance").zip(number("picture", "usual")), number("echo", "least")) {
            (Some((chance, usual)), _) => Rejection::picture(chance, usual),
            (_, Some(least)) => Rejection::echo(least),
            _ if rejection == "scan" => Rejection::SCAN,
            _ => Rejection::None,
        };
    let settings = json!({
        "chosen": {"extract": merged(&[&base["chosen"]["extract"], &added["chosen"]]), "learner": base["chosen"]["learner"]},
        "stage": [merged(&[&base["stage"]["config"], &added["extract"]]), device],
        "learning": merged(&[&base["recipe"], &json!({"search": search})]),
        "calibration": {
            "mode": calibration["reading"],
            "gain": calibration["gain"],
            "threshold": calibration["threshold"],
            "unfamiliar_margin": if calibration["reading"] == "relative" { 5.0 } else { 1.0 },
            "rejection": rejection,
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
