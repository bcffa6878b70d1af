# shellcheck shell=bash
# Draws an animation and checks it, with a Python from a conda prefix. $1 is the skill.

PYTHONPATH=$1 python3 - <<'END'
from core import easing, frame_composer, gif_builder, validators

builder = gif_builder.GIFBuilder(128, 128, 10)
for step in range(12):
    frame = frame_composer.create_blank_frame(128, 128)
    height = int(easing.interpolate(20, 108, step / 11, "bounce_out"))
    frame_composer.draw_circle(frame, (64, height), 16, (200, 40, 40))
    builder.add_frame(frame)
builder.save("ball.gif", optimize_for_emoji=True)
assert validators.is_slack_ready("ball.gif")
END
