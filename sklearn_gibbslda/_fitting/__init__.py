"""From counts to a TopicModel: starts, the schedule, repair, seed words and streams."""
