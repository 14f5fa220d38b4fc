format: jb-book
root: nbs/00_start
parts:
  - caption: Try it
    chapters:
      - file: docs/playground
  - caption: The model
    numbered: 1
    chapters:
      - file: nbs/01_why
      - file: nbs/02_tokens
      - file: nbs/03_positions
      - file: nbs/04_attention
      - file: nbs/05_masks
      - file: nbs/06_multihead
      - file: nbs/07_encoder
      - file: nbs/08_decoder
      - file: nbs/09_transformer
  - caption: Learning
    numbered: 1
    chapters:
      - file: nbs/10_loss
      - file: nbs/11_optimiser
      - file: nbs/12_subwords
      - file: nbs/13_batches
      - file: nbs/14_loop
  - caption: Translating
    numbered: 1
    chapters:
      - file: nbs/15_greedy
      - file: nbs/16_cache
      - file: nbs/17_beam
      - file: nbs/18_scores
  - caption: All together
    numbered: 1
    chapters:
      - file: nbs/19_your_own
      - file: nbs/20_translator
  - caption: Real text
    chapters:
      - file: nbs/20a_real_text
  - caption: Going further
    numbered: 1
    chapters:
      - file: nbs/21_heads
      - file: nbs/22_change_one_thing
      - file: nbs/23_papers_run
  - caption: Fast and large
    numbered: 1
    chapters:
      - file: nbs/24_fit
      - file: nbs/25_fast_search
      - file: nbs/26_fast_beam
      - file: nbs/27_sampling
      - file: nbs/28_kernels
      - file: nbs/29_dropout
      - file: nbs/30_precision
      - file: nbs/31_chunked_loss
      - file: nbs/32_muon
      - file: nbs/33_r_drop
      - file: nbs/34_scale
      - file: nbs/35_launches
      - file: nbs/36_speed
  - caption: The claims, tested
    numbered: 1
    chapters:
      - file: nbs/37_claim_scaling
      - file: nbs/38_claim_position
      - file: nbs/39_claim_masks
      - file: nbs/40_claim_parallel
      - file: nbs/41_claim_table1
      - file: nbs/42_claim_table3
      - file: nbs/43_claim_results
      - file: nbs/44_claim_parsing
  - caption: From the paper to today
    numbered: 1
    chapters:
      - file: nbs/45_gpt2
      - file: nbs/46_bert
      - file: nbs/47_t5
      - file: nbs/48_llama
      - file: nbs/49_since
  - caption: Train a language model
    chapters:
      - file: nbs/49a_train_gpt
      - file: nbs/49b_scaling
      - file: nbs/49c_lora
      - file: nbs/49d_assistant
  - caption: The end
    numbered: 1
    chapters:
      - file: nbs/50_conclusion
  - caption: Reference
    chapters:
      - file: nbs/51_pytorch
      - file: nbs/52_listings
      - file: docs/course
      - file: docs/paper
      - file: docs/differences
      - file: docs/glossary
      - file: docs/references
  - caption: Manual
    chapters:
      - file: docs/answers
      - file: docs/translating
      - file: docs/data
      - file: docs/training
      - file: docs/settings
      - file: docs/architectures
      - file: docs/pretrained
      - file: docs/language_models
      - file: docs/hardware
      - file: docs/results
      - file: docs/api
      - file: docs/formats
      - file: docs/contributing
