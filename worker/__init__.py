"""A worker: Celery's pool of processes that run units, and the supervisor that watches over them.

supervisor            renews leases, enforces limits, sweeps, sends webhooks; never imports the engine
└── pool          Celery's main process; it forks, so it never touches the database
    └── children  claim and run units, and show the supervisor which in a slot each
"""

# How the pool's children learn what to work on, whether they are forked or spawned.
SETTINGS_VARIABLE, SLOTS_VARIABLE = "_FOLDWISE_SETTINGS", "_FOLDWISE_SLOTS"
