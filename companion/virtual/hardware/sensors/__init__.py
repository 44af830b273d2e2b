"""One file for each family of motion sensors. Its FAKES gives each chip's class and I2C address, by name."""
