"""The simulated arm and sensor."""
