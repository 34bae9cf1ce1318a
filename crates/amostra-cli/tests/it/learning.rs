//! Tests of this topic's commands.
