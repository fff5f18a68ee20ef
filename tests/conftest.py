from hypothesis import HealthCheck, Phase, settings

# The same examples at each run, and no clock: a busy machine must not fail a test.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
