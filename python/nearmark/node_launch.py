"""Starts the node: ros2 launch nearmark node_launch.py namespace:=robot1 use_sim_time:=true"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PARAMETERS = {
    "model": "",
    "topic": "",
    "map_topic": "map",
    "route": False,
    "min_confidence": 0.9,
    "map_frame": "map",
    "top": 3,
    "max_age": 1.0,
    "auto_relocalise": False,
    "lost_distance": 0.5,
    "lost_angle": 0.26,
    "use_sim_time": False,
}


def generate_launch_description() -> LaunchDescription:
    defaults = {"namespace": "", **PARAMETERS}
    declared = [DeclareLaunchArgument(name, default_value=str(default)) for name, default in defaults.items()]
    given = {name: ParameterValue(LaunchConfiguration(name), value_type=type(it)) for name, it in PARAMETERS.items()}
    # With no package named, the program is looked for on the PATH, where both colcon and pip put it.
    node = Node(executable="nearmark-node", namespace=LaunchConfiguration("namespace"), parameters=[given], output="screen")
    return LaunchDescription([*declared, node])
