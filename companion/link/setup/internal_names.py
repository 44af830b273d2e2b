"""Names that the watch's modules share among themselves, and that shorten.py treats as private.

Each one here saves about 16 bytes of heap. It must be no name of MicroPython's, and none that a program may use.
"""

_LISTED = """
AxesCheck BUILT_IN Behaviour Buttons COPY_PATH Chip ClockFace DOUBTED Diary ESSENTIAL FROM_WATCH FrameReader
FurtherInputs Hooks Journal MAGIC MARK MOST_RESETS Meter PART_NAMES PATH Pedometer PressOffers Recorder SAFE_REGISTERS
SECTIONS SERVICE START Sampler Schedule Scheduler Screen SensorKeeper SensorSchedule SixAxisImu Stream SystemClock
TO_WATCH UsbCarrier absorb additions adopt apply_settings are_kept ask_gyro assemble awake begin bias_points bound busy
button_numbers by_button by_motion by_timer by_watermark call_once can_doze change change_day check_board check_cost
check_size checksum_at checksum_of choose closes_ms command compute conclude configure_glance context_tallies
count_dropped count_new cueing darkened data_register date_of days_of decide default_settings defaults describe_gyro
distrust doubted dozing draw_message due_in_ms due_minute emit end_minute enter expand expect_id file_check file_delete
file_list file_read file_save filed_press find_imu find_sources find_stride first_sleep fit_gestures fit_learned_parts
flick follow forest forward frame_bytes_at_most full_bits full_bytes full_read_samples given_up grace_ms gyro_on
has_crystal has_news has_sensors_to_read has_watermark heed_ntp held_min hello high_byte hung_up i2c_pins inbound
install_table is_press is_stuck is_t_watch_s3 judge keeper key_pressed lease_ms left_ms length_ms lies_alone listeners
load_models locate loses_nothing low_power made_way make make_ready make_spectrum make_state markable_until
may_be_damage may_deep_sleep may_pair may_run may_sleep meter minute_at_ms minutes_kept minutes_since_start name_of
needs_every_window note_zone numbers offer_table offset_min on_change on_event on_failure only_candidate open_soft
outbound pack_record packed pair paired parse_table passes_check passkey path_of peer persist pieces place_of places_in
places_of plan_batch pool powered prepare price_of_window provide push put_begin put_chunk put_entry put_readings
quiet_minutes radio_has_started rate_mhz read_byte read_charger read_into read_time record_samples remember renewed_ms
reopen repeat replace_old report rescue reset_touch rest_touch review sample_now saved sense serve set_awake set_axes
set_batch set_chip set_habit set_message set_prices set_system_clock settled shipped_table show_and_keep silence skip
sleep_cst816 sleep_ft6336 specs spi stamp start_sensor take_logs take_window takes_sensors tally tell_host tend_soon
to_watch_frame told_events trees_end turn turn_axes unread unsent use use_interrupt utc_minute vote wait_for_pickup wake
wakes_on_motion walk wanted watchdog_ms wired with_columns write_all write_held write_time zone_min
"""

INTERNAL_NAMES = frozenset(_LISTED.split())
