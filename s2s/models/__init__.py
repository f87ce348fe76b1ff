"""The architectures, in stock Keras. Each file stands alone, so that it can be pasted into a notebook:

    model = build(source_symbols=10, fed_symbols=11, target_symbols=10, hidden=32)
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit((source, fed), target)

That is why they repeat a few lines, and import nothing from one another or from the rest of the lab.
"""
