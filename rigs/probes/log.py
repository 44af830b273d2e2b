"""The flash log's packing."""

import io
from array import array
from binascii import hexlify

from shared_spec.log_file import END
from wristwake.log import Log


def packed(accel, gyro):
    file = io.BytesIO()
    log = Log(file, b"{}", True)
    for at in range(0, len(accel), 42):
        batch = array("h", accel[at : at + 42])
        log.add(at // 6, batch, array("h", gyro[at : at + 42]), len(batch) // 3)
    log.flush()
    log.mark(END, len(accel) // 6, b"Done")
    return hexlify(file.getvalue()).decode()
