"""The field's terms, as the page explains them on hover, focus or tap."""

import re

TERMS = {
    "exact match": "The share of answers that are wholly right, with the model running on its own output.",
    "token accuracy": "The share of output tokens that are right, each in its place. An end token counts.",
    "character error rate": "The edits needed to reach the right answer, for each of its characters.",
    "bleu": "From 0 to 100: how many runs of one to four words the answers share with the true ones.",
    "chrf": "Like BLEU, but on runs of characters, so that a nearly right word earns something.",
    "held-out": "Never used for training, so a score on it cannot come from memory.",
    "epoch": "One pass over all the training examples.",
    "loss": "Cross-entropy: how surprised the model is by each true token. Lower is better.",
    "teacher forcing": "Feeding the decoder the true previous token, in place of the one that it chose.",
    "free running": "Feeding the decoder its own previous choice, as in real use.",
    "parameters": "The weights that training adjusts.",
    "learning rate": "How far each training step moves the weights.",
    "training time": "The optimiser's steps alone, without compiling, queueing or scoring.",
    "seed": "The number that fixes the data, the first weights and the order of the batches.",
    "95% intervals": "The range in which the score on very many such inputs is likely to lie.",
}
TERM = re.compile(rf"\b({'|'.join(TERMS)})\b", re.IGNORECASE)
