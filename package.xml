<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>nearmark</name>
  <version>0.3.0</version>
  <description>Learns places from a map or a recorded run, locates the robot, and sets a lost AMCL right.</description>
  <maintainer email="maintainers@nearmark.invalid">The nearmark maintainers</maintainer>
  <license file="LICENSE-MIT">MIT</license>
  <license file="LICENSE-APACHE">Apache-2.0</license>

  <buildtool_depend>ament_cmake_core</buildtool_depend>
  <!-- It also needs Rust from rustup, since the distributions' own is too old. -->
  <buildtool_depend>python3-pip</buildtool_depend>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
