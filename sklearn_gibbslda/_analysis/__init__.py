"""What inspection, metrics, plots and reports share."""
