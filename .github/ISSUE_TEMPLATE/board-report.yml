name: Board report
description: Tell us how Wristwake does on your board, whether it works or not.
title: "Board report: "
body:
  - type: markdown
    attributes:
      value: |
        Run `companion doctor --full`. It takes about two minutes, and saves `wristwake-report-DATE-TIME.md` in the
        current folder, even when the watch does not answer. A report that passes helps too.

        The file holds no motion, Bluetooth keys, serial numbers, time zone or paths of your computer. A traceback in
        it can name your own files on the watch.
  - type: input
    id: board
    attributes:
      label: Board
      description: As it was sold, with any revision printed on it, and roughly when you bought it.
      placeholder: LilyGo T-Watch 2020 V3, bought in 2025
    validations:
      required: true
  - type: textarea
    id: report
    attributes:
      label: Report
      description: Paste the whole file.
    validations:
      required: true
  - type: textarea
    id: seen
    attributes:
      label: What you saw
      description: What went wrong that the report does not show? If the test picture was wrong, add a photo of it.
  - type: dropdown
    id: program
    attributes:
      label: Which main.py runs on the watch?
      options:
        - The one that `companion install` put there
        - My own
