"""A surrogate for a simulation, fitted by Levenberg and Marquardt's method, and its derivatives.

The simulation gives how far a ball flies through air. The network learns it from 300 runs, and then gives slopes
that the simulation would need more runs for.
"""

import numpy as np
from scipy.integrate import solve_ivp

import neurograph as ng


def distance(speed, angle):
    def motion(t, state):
        velocity = state[2:]
        return [*velocity, *(-0.02 * np.hypot(*velocity) * velocity - [0, 9.81])]

    def landing(t, state):
        return state[1]

    landing.terminal, landing.direction = True, -1
    start = [0, 0, speed * np.cos(np.radians(angle)), speed * np.sin(np.radians(angle))]
    return solve_ivp(motion, (0, 20), start, "DOP853", events=landing, rtol=1e-9).y[0, -1]


rng = np.random.default_rng(0)
X = rng.uniform([10, 15], [40, 75], (300, 2))
y = [distance(*x) for x in X]

net = ng.Network(ng.topology.cascade(["speed", "angle"], 6, ["distance"]), seed=0)
net.standardize(X, y)
print(net.fit(X, y, optimizer=ng.LevenbergMarquardt()))

x = np.array([25, 30])
value, slopes = net.predict(x)[0], net.jacobian(x)[0]
true_slopes = np.array([distance(*(x + step)) - distance(*(x - step)) for step in 0.01 * np.eye(2)]) / 0.02
print(f"At 25 m/s and 30°: {value:.3f} m, where the simulation gives {distance(*x):.3f} m.")
for name, unit, slope, true_slope in zip(net.inputs, ["m/s", "degree"], slopes, true_slopes, strict=True):
    print(f"∂distance/∂{name} = {slope:.4f} m per {unit}, against {true_slope:.4f}")
value_error, slope_error = abs(value / distance(*x) - 1), abs(slopes / true_slopes - 1).max()
