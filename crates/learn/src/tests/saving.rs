//! A saved learner goes on as if it had never stopped, and no bytes cause a panic.

use super::*;

fn trained(rng: &mut Rng, config: &Config, crossover: Crossover) -> Learner {
    let mut learner = Learner::with_crossover(config, crossover).unwrap();
    if config.centre {
        learner.centre_on(&bags(config, &random_frame(rng, config))).unwrap();
    }
    for _ in 0..rng.usize(..5) {
        let (bags, labels) = (bags(config, &random_frame(rng, config)), random_labels(rng, config));
        learner.learn(&bags, &labels).unwrap();
    }
    learner
}

#[test]
fn resumes_bit_for_bit() {
    for seed in 0..2 * COMBINATIONS as u64 {
        let rng = &mut Rng::with_seed(seed);
        let config = config_for(rng, seed as usize);
        let mut original =
            trained(rng, &config, [CELLS, DENSE_TILES, SWITCHING, MIXED][seed as usize / 3 % 4]);
        let mut resumed = Learner::from_bytes(&original.to_bytes().unwrap()).unwrap();
        assert_eq!(resumed.config(), &config);
        for _ in 0..4 {
            let (bags, labels) = (bags(&config, &random_frame(rng, &config)), random_labels(rng, &config));
            assert_eq!(
                resumed.learn(&bags, &labels).unwrap(),
                original.learn(&bags, &labels).unwrap(),
                "seed {seed}"
            );
        }
        assert_eq!(resumed.stored_weights(), original.stored_weights());
        assert!(resumed.to_bytes() == original.to_bytes(), "seed {seed}");
    }
}

#[test]
fn damage_is_refused_or_harmless_even_with_a_correct_checksum() {
    damage(View::new(vec![3], vec![vec![1]]));
    damage(View::sampled(vec![[0.0, 1.0]], vec![vec![0.0], vec![0.5], vec![0.75]]).unwrap());
}

fn damage(second_view: View) {
    let rng = &mut Rng::with_seed(1);
    let config = Config::new(vec![View::new(vec![40, 9], vec![vec![3, 1]]), second_view]);
    let mut learner = Learner::with_crossover(&config, MIXED).unwrap();
    let frame = bags(&config, &[vec![(vec![7, 4], 1.0), (vec![8, 5], 1.0)], vec![(vec![2], 1.0)]]);
    learner.learn(&frame, &[(0, 1.0)]).unwrap();
    let good = learner.to_bytes().unwrap();
    let (end, mut refused) = (good.len() - 4, 0);
    for at in 0..end {
        assert!(Learner::from_bytes(&good[..at]).is_err());
        for byte in [0, 1, 2, b'9', 0xff, rng.u8(..)].into_iter().filter(|&byte| byte != good[at]) {
            let mut bytes = good.clone();
            bytes[at] = byte;
            assert!(Learner::from_bytes(&bytes).is_err());
            let checksum = crc32fast::hash(&bytes[..end]);
            bytes[end..].copy_from_slice(&checksum.to_le_bytes());
            match Learner::from_bytes(&bytes) {
                Ok(mut learner) => drop((learner.learn(&frame, &[(0, 0.0)]), learner.to_bytes())),
                Err(error) => refused += usize::from(matches!(error, Error::Format(_))),
            }
        }
    }
    assert!(refused > 1000, "{refused}");
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    let error = Learner::from_bytes(b"nearmark learner\x03\0\0\0").unwrap_err().to_string();
    assert!(error.contains("format 3") && error.contains("upgrade"), "{error}");
}
