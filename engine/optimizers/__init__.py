"""Update rules and schedules, written as equations."""
