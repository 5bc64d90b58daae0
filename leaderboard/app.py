import streamlit as st

from fontbench_leaderboard.server import parse_app_arguments

app = st.App(**parse_app_arguments())
