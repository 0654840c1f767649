"""Commands that measure and report: demo, evaluate, reproduce and calibrate."""
