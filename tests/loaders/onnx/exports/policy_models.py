"""Stable-Baselines3's policies, untrained, wrapped as its guide to exporting does."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3 import dqn, ppo, sac, td3
from torch_models import Sample, ids, sample

VECTOR = spaces.Box(-1, 1, (6,), np.float32)
IMAGE = spaces.Box(0, 255, (1, 36, 36), np.uint8)
TORQUES = spaces.Box(-1, 1, (3,), np.float32)
SMALL_IMAGES = {"features_extractor_kwargs": {"features_dim": 8}}


def make(kind: Any, observations: Any, actions: Any, **options: Any) -> Any:
    return kind(observations, actions, lambda _: 1e-3, net_arch=[8, 8], **options)


def act(policy: Any, *ports: Any) -> Sample:
    return sample(lambda m, x: m.policy(x, deterministic=True), *ports, policy=policy)


def samples() -> dict[str, Sample]:
    both = spaces.Dict({"senses": VECTOR, "mode": spaces.Discrete(3)})
    return {
        "ppo_continuous": act(make(ppo.MlpPolicy, VECTOR, TORQUES), (6,)),
        "ppo_discrete": act(make(ppo.MlpPolicy, VECTOR, spaces.Discrete(4)), (6,)),
        "ppo_multi_discrete": act(make(ppo.MlpPolicy, VECTOR, spaces.MultiDiscrete([3, 2])), (6,)),
        "ppo_multi_binary": act(make(ppo.MlpPolicy, VECTOR, spaces.MultiBinary(3)), (6,)),
        "ppo_discrete_states": act(make(ppo.MlpPolicy, spaces.Discrete(5), spaces.Discrete(4)), ids(5)),
        "ppo_grid_states": act(make(ppo.MlpPolicy, spaces.MultiDiscrete([4, 4]), spaces.Discrete(4)), ids(4, 2)),
        "ppo_state_dependent": act(make(ppo.MlpPolicy, VECTOR, TORQUES, use_sde=True, squash_output=True), (6,)),
        "ppo_image": act(make(ppo.CnnPolicy, IMAGE, spaces.Discrete(4), **SMALL_IMAGES), (1, 36, 36)),
        "ppo_dictionary": sample(
            lambda m, senses, mode: m.policy({"senses": senses, "mode": mode}, deterministic=True),
            (6,),
            ids(3),
            policy=make(ppo.MultiInputPolicy, both, TORQUES),
        ),
        "sac": act(make(sac.MlpPolicy, VECTOR, TORQUES).actor, (6,)),
        "sac_state_dependent": act(make(sac.MlpPolicy, VECTOR, TORQUES, use_sde=True).actor, (6,)),
        "td3": act(make(td3.MlpPolicy, VECTOR, TORQUES), (6,)),
        "dqn": act(make(dqn.MlpPolicy, VECTOR, spaces.Discrete(4)), (6,)),
        "dqn_image": act(make(dqn.CnnPolicy, IMAGE, spaces.Discrete(4), **SMALL_IMAGES), (1, 36, 36)),
    }
