"""What programs rely on. Add to these lists, and never remove an entry."""

import nearmark

CLASSES = {
    "Closure": "frame information match pose score",
    "Cloud": "sensor to_numpy",
    "Explanation": "landmark parts raw score svg",
    "Fix": "confidence covariance heading heading_variance x y z",
    "Frame": "sensor to_numpy",
    "Image": "sensor to_numpy",
    "Learner": "from_bytes partial_fit predict to_bytes trials",
    "Mapper": "add end_run landmarks model",
    "Model": "axes can_locate config edit evaluate explain export from_bytes is_from_map landmarks load locate poses "
    "radius read report ros_feed save score scorer sensor to_bytes",
    "Record": "decode index labels odometry pose source time",
    "Report": "html save",
    "RosFeed": "add notes",
    "Run": "",
    "Scan": "sensor to_numpy",
    "Scorer": "locate reset_route score scores top",
    "Waveform": "sensor to_numpy",
}
OTHERS = {"loops", "train", "__version__"}


def test_each_name_is_still_there():
    assert set(nearmark.__all__) == set(CLASSES) | OTHERS
    for name, members in CLASSES.items():
        assert {it for it in dir(getattr(nearmark, name)) if not it.startswith("_")} == set(members.split()), name
