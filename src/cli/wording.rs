//! The library's messages name Rust methods. This puts the matching flag or command in their place.

const FLAGS: [(&str, &str); 28] = [
    ("`RunOptions::topic`", "--topic"),
    ("`RunOptions::pose_topic`", "--pose-topic"),
    ("`RunOptions::poses`", "--poses"),
    ("`RunOptions::labels`", "--labels"),
    ("`RunOptions::time_offset`", "--time-offset"),
    ("`RunOptions::max_time_gap`", "--max-time-gap"),
    ("`RunOptions::channel`", "--channel"),
    ("`RunOptions::ping_period`", "--ping-period"),
    ("`RunOptions::sample_rate`", "--sample-rate"),
    ("`RunOptions::field_of_view`", "--field-of-view"),
    ("`Run::live`", "nearmark score MODEL -"),
    ("`TrainOptions::every`", "--every"),
    ("`TrainOptions::radius`", "--radius"),
    ("`TrainOptions::turn`", "--turn"),
    ("`TrainOptions::config`", "--config"),
    ("`Mapper::resume`", "--resume and --save-every"),
    ("`Model::edit`", "`nearmark edit`"),
    ("`TrainOptions::aligned`", "--aligned"),
    ("`Evaluation::aligned`", "--aligned"),
    ("`Evaluation::tolerance`", "--tolerance"),
    ("`Evaluation::new`", "`nearmark eval`"),
    ("`Trainer::resume`", "--resume"),
    ("`Trainer::add_validation_run`", "--validate"),
    ("`Trainer::train`", "`nearmark train`"),
    ("`Scorer::along_route`", "--route"),
    ("`Model::config`", "`nearmark info MODEL --config`"),
    ("`Model::landmarks`", "`nearmark info MODEL --landmarks`"),
    ("`Learner::to_bytes`", "`nearmark learn --save`"),
];

/// The message as a user of the command should read it.
pub fn with_flags(message: String) -> String {
    if !message.contains("::") {
        return message;
    }
    FLAGS.iter().fold(message, |message, (method, flag)| message.replace(method, flag))
}
