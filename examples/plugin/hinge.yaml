kernel: {type: laplace, width: 2}
window: {type: reservoir, size: 300}
