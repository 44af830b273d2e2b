"""The stages of reading a file, in order. Each imports only those before it, and `recordings.read` runs them.

1. `opening`, with `containers`: the bytes or text of a file, or of one inside a zip, a workbook or JSON.
2. `tables`, with `table_shape` and `cells`: the table among the titles and comments, as typed columns.
3. `columns`, with `own` and `exports`: which of them hold time, motion and labels.
4. `converting`, with `timing` and `units`: motion in the watch's frame and at its rate.
5. `checks`, with `physics`: whether a wrist could have moved like that.

`public_layouts` reads the public sets' files, each of which has a layout of its own.
"""
