"""The one nearest-point engine, behind neighbours, k-means, silhouettes and SVM kernels.

terms     what one column adds to a distance or a product
tiles     the micro-kernel: six rows against a panel of points
sketch    16-bit copies of rows, whose distances bound the true ones
measures  each metric and kernel; `dense`, `sparse` and `matrix` evaluate them in blocks
index     the nearest rows to each query: `routes` sets up a `tree` of `points` to `search`
centres   the nearest centre to each row, by sketches; `few` measures every distance instead
          and `candidates` tries further centres, for seeding
"""
