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
  - caption: Going further
    numbered: 1
    chapters:
      - file: nbs/21_real_text
      - file: nbs/22_change_one_thing
      - file: nbs/23_papers_run
  - caption: How it learns
    numbered: 1
    chapters:
      - file: nbs/24_backward
  - caption: Why it is fast
    numbered: 1
    chapters:
      - file: nbs/25_roofline
      - file: nbs/26_fast_search
      - file: nbs/27_flash_attention
      - file: nbs/28_precision
  - caption: Why it is large
    numbered: 1
    chapters:
      - file: nbs/29_memory
      - file: nbs/30_devices
      - file: nbs/31_experts
  - caption: Was the paper right?
    numbered: 1
    chapters:
      - file: nbs/32_hunches
      - file: nbs/33_parallel
      - file: nbs/34_table1
      - file: nbs/35_table3
  - caption: From the paper to today
    numbered: 1
    chapters:
      - file: nbs/36_sampling
      - file: nbs/37_gpt2
      - file: nbs/38_bert
      - file: nbs/39_t5
      - file: nbs/40_llama
  - caption: What is inside
    numbered: 1
    chapters:
      - file: nbs/41_heads
      - file: nbs/42_patching
  - caption: What has been learnt since
    numbered: 1
    chapters:
      - file: nbs/43_muon
      - file: nbs/44_ladder
  - caption: Train a language model
    numbered: 1
    chapters:
      - file: nbs/45_train_gpt
      - file: nbs/46_scaling
      - file: nbs/47_lora
      - file: nbs/48_assistant
  - caption: The end
    numbered: 1
    chapters:
      - file: nbs/49_conclusion
  - caption: Reference
    chapters:
      - file: nbs/50_pytorch
      - file: nbs/51_listings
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
