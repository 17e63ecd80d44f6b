"""What is measured: one declaration a metric, one file a task kind."""
