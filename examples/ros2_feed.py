"""Writes a ROS 2 topic in the form that `nearmark score MODEL -` reads: ros2_feed.py scan|image TOPIC"""

import json
import math
import sys

import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, LaserScan


def send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send_scan(scan: LaserScan) -> None:
    line = {key: getattr(scan, key) for key in ("angle_min", "angle_increment")}
    line["time"] = scan.header.stamp.sec + scan.header.stamp.nanosec / 1e9
    # Some drivers leave the limits at 0.
    farthest = scan.range_max if scan.range_max > scan.range_min else math.inf
    line["ranges"] = [r if scan.range_min <= r < farthest else None for r in scan.ranges]
    send(json.dumps(line).encode() + b"\n")


def send_image(image: Image) -> None:
    if image.encoding != "mono8":
        sys.exit(f"the topic is {image.encoding}; give a mono8 one, such as image_proc's image_mono")
    data = bytes(image.data)
    rows = (data[y * image.step : y * image.step + image.width] for y in range(image.height))
    send(b"P5\n%d %d\n255\n" % (image.width, image.height) + b"".join(rows))


def main() -> None:
    if len(sys.argv) != 3 or sys.argv[1] not in ("scan", "image"):
        sys.exit(__doc__)
    rclpy.init()
    node = rclpy.create_node("nearmark_feed")
    if sys.argv[1] == "scan":
        node.create_subscription(LaserScan, sys.argv[2], send_scan, qos_profile_sensor_data)
    else:
        node.create_subscription(Image, sys.argv[2], send_image, qos_profile_sensor_data)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
