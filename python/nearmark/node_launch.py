"""Starts the node: ros2 launch node_launch.py model:=site.nearmark topic:=/scan"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess
from launch.substitutions import LaunchConfiguration

PARAMETERS = {
    "model": None,
    "topic": "''",
    "route": "false",
    "min_confidence": "0.9",
    "map_frame": "map",
    "top": "3",
    "max_age": "1.0",
    "use_sim_time": "false",
}


def generate_launch_description() -> LaunchDescription:
    declared = [DeclareLaunchArgument(name, default_value=default) for name, default in PARAMETERS.items()]
    given = [word for name in PARAMETERS for word in ("-p", [f"{name}:=", LaunchConfiguration(name)])]
    return LaunchDescription([*declared, ExecuteProcess(cmd=["nearmark-node", "--ros-args", *given], output="screen")])
