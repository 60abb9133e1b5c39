"""The report, as a reader meets it: in headless Chromium."""
