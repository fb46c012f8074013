"""From traces to series: `order`, `timeline`, and then `series` or `windows`."""
