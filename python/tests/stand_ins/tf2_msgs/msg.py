"""The node subscribes to a message's bytes, so those of a TFMessage can travel under another type."""

from nav_msgs.msg import Path
from rclpy import serialization


class TFMessage(Path):
    pass


def deserialize(data, kind, real=serialization.deserialize_message):
    if kind is not TFMessage:
        return real(data, kind)
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.LATEST).deserialize_cdr(data, "tf2_msgs/msg/TFMessage")


serialization.deserialize_message = deserialize
