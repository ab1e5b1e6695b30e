# Peris et al. (2016), "Objects": Yao's attention model, chosen on validation BLEU every 1,000 updates.
# The paper searched for the sizes and does not give what it found: these lie within its ranges.
PRESET: yao_attention
TARGET_TEXT_EMBEDDING_SIZE: 500
DECODER_HIDDEN_SIZE: 2000
ATTENTION_SIZE: 512
CONTEXT_GATE: false
ATTENTION_PENALTY: 0
LOWERCASE: true
STOP_METRIC: Bleu_4
EVAL_EACH: 1000
PATIENCE: 5
TUNE_TRIALS: 10
TUNE_SPACE:
  TARGET_TEXT_EMBEDDING_SIZE: {low: 300, high: 700}
  DECODER_HIDDEN_SIZE: {low: 1000, high: 3000}
