"""The stages of reading a file, in order. Each imports only those before it, and `recordings.read` runs them.

1. `opening`, with `containers`: the bytes or text of a file, or of one inside a zip, a workbook or JSON.
2. `tables`, with `table_shape`, `blocks`, `cells` and `dates`: the table among titles and comments, as typed columns.
3. `columns`, with `own`, `exports` and `sensor_columns`: which of them hold time, motion, readings and labels.
4. `converting`, with `timing`, `units` and `dating`: motion in the watch's frame and at its rate, and when it began.
5. `checks`, with `physics`: whether a wrist could have moved like that.

`public_layouts` reads the public sets' files, each of which has a layout of its own.
"""
